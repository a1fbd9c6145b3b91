# Turns a subset of Markdown into HTML.

function escape(text) {
	gsub(/&/, "\\&amp;", text)
	gsub(/</, "\\&lt;", text)
	gsub(/>/, "\\&gt;", text)
	return text
}

function trim(text) {
	sub(/^ +/, "", text)
	sub(/ +$/, "", text)
	return text
}

function typography(text) {
	gsub(/ -- /, " \\&ndash; ", text)
	gsub(/\.\.\./, "\\&hellip;", text)
	return text
}

# These three return the HTML for the start of the text, and set `used` to how much that took.
function emphasis(text,    width, closing, tag, inner) {
	width = substr(text, 2, 1) == "*" ? 2 : 1
	closing = index(substr(text, width + 1), substr(text, 1, width))
	if (closing == 0) {
		used = width
		return substr(text, 1, width)
	}
	tag = width == 2 ? "strong" : "em"
	inner = inline(substr(text, width + 1, closing - 1))
	used = closing + 2 * width - 1
	return "<" tag ">" inner "</" tag ">"
}

function code_span(text,    closing) {
	closing = index(substr(text, 2), "`")
	used = closing + 1
	if (closing == 0)
		return "`"
	return "<code>" escape(substr(text, 2, closing - 1)) "</code>"
}

function link(text,    is_image, middle, size, target, label) {
	if (!match(text, /^!?\[[^]]*\]\([^)]*\)/)) {
		used = 1
		return substr(text, 1, 1)
	}
	is_image = text ~ /^!/
	middle = index(text, "](")
	size = RLENGTH
	target = escape(substr(text, middle + 2, RLENGTH - middle - 2))
	label = inline(substr(text, 2 + is_image, middle - 2 - is_image))
	used = size
	if (is_image)
		return "<img src=\"" target "\" alt=\"" label "\">"
	return "<a href=\"" target "\">" label "</a>"
}

function inline(text,    html, first, piece) {
	while (match(text, /[[!*`\\]/)) {
		html = html typography(escape(substr(text, 1, RSTART - 1)))
		text = substr(text, RSTART)
		first = substr(text, 1, 1)
		if (first == "*")
			piece = emphasis(text)
		else if (first == "`")
			piece = code_span(text)
		else if (first == "\\") {
			piece = substr(text, 2, 1); used = 2
		} else
			piece = link(text)
		html = html piece
		text = substr(text, used + 1)
	}
	return html typography(escape(text))
}

function close_block() {
	if (block == "table") print "</tbody>"
	if (block != "") print "</" block ">"
	block = ""
	row = 0
}

function open_block(tag, attributes) {
	if (block == tag) return
	close_block()
	block = tag
	print "<" tag attributes ">"
}

function slug(text) {
	text = tolower(text)
	gsub(/[^A-Za-z0-9]+/, "-", text)
	sub(/-$/, "", text)
	if (++slugs[text] > 1)
		return text "-" slugs[text]
	return text
}

function heading(line,    level, title) {
	close_block()
	level = index(line, " ") - 1
	title = trim(substr(line, level + 1))
	sub(/ #+$/, "", title)
	titles[++heading_count] = inline(title)
	anchors[heading_count] = slug(title)
	printf "<h%d id=\"%s\">%s</h%d>\n", level, anchors[heading_count], titles[heading_count], level
}

function contents(    i) {
	open_block("nav", "")
	for (i = 1; i <= heading_count; i++)
		print "<a href=\"#" anchors[i] "\">" titles[i] "</a>"
	close_block()
}

function checkbox(text) {
	if (text !~ /^\[[x ]\] /)
		return inline(text)
	return "<input type=\"checkbox\"" (text ~ /^\[x/ ? " checked" : "") "> " inline(substr(text, 5))
}

function list_item(line,    start) {
	if (line ~ /^[0-9]/) {
		start = line + 0
		open_block("ol", start != 1 ? " start=\"" start "\"" : "")
	} else
		open_block("ul", "")
	print "<li>" checkbox(substr(line, index(line, " ") + 1)) "</li>"
}

function expand_tabs(line,    at) {
	while ((at = index(line, "\t")) > 0)
		line = substr(line, 1, at - 1) substr("    ", 1, 4 - (at - 1) % 4) substr(line, at + 1)
	return line
}

function fence(line,    language) {
	if (block == "pre") {
		close_block()
		return
	}
	language = substr(line, 4)
	open_block("pre", language == "" ? "" : " class=\"" language "\"")
}

function alignment(cell) {
	if (cell ~ /^:.*:$/) return " align=\"center\""
	if (cell ~ /:$/) return " align=\"right\""
	return ""
}

function table_row(line,    cells, count, i, html) {
	open_block("table", "")
	count = split(substr(line, 2, length(line) - 2), cells, "|")
	row++
	if (row == 1) columns = count
	if (row == 2) {
		for (i = 1; i <= count; i++)
			aligned[i] = alignment(trim(cells[i]))
		print "<tbody>"
		return
	}
	for (i = 1; i <= columns; i++)
		html = html (row == 1 ? "<th>" : "<td" aligned[i] ">") inline(trim(cells[i]))
	print "<tr>" html "</tr>"
}

function quote(line) {
	open_block("blockquote", "")
	sub(/^> ?/, "", line)
	print inline(line)
}

function paragraph(line) {
	open_block("p", "")
	print inline(trim(line)) (line ~ /  $/ ? "<br>" : "")
}

/^```/ { fence($0); next }
block == "pre" { print escape(expand_tabs($0)); next }
NF == 0 { close_block(); next }
$1 ~ /^#+$/ && length($1) <= 6 { heading($0); next }
$0 == "[toc]" { contents(); next }
/^---+$/ { close_block(); print "<hr>"; next }
/^([-+]|[0-9]+\.) / { list_item($0); next }
/^>/ { quote($0); next }
/^\|.*\|$/ { table_row($0); next }
{ paragraph($0) }

END { close_block() }
