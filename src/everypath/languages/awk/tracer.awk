# Added by everypath, before the traced program. Each event is a line of the file that __ep_file
# names. A place's first event is written at once, and so outlives a crash or a kill.

function __ep_way(__ep_n) {
	if (!(__ep_n in __ep_reached)) {
		__ep_reached[__ep_n] = 1
		printf "+%d\n", __ep_n > __ep_file
		fflush(__ep_file)
	}
	return 1
}

function __ep_at(__ep_n) {
	if (!(__ep_n in __ep_reached)) __ep_way(__ep_n)
	if (__ep_room > 0) __ep_log(__ep_n)
	return 1
}

function __ep_log(__ep_text) {
	printf "%s\n", __ep_text > __ep_file
	if (--__ep_room == 0) {
		printf "cut\n" > __ep_file
		fflush(__ep_file)
	}
}

# It gives the value back as it came, be it a number, a string or a field that is both.
function __ep_see(__ep_n, __ep_value,    __ep_text) {
	if (__ep_room > 0) {
		__ep_text = substr(__ep_value, 1, 200)
		gsub(/\n/, "\\n", __ep_text)
		__ep_log(__ep_n " " __ep_text)
	}
	return __ep_value
}

# A function's return is the place after its call.
function __ep_leave(__ep_n, __ep_value) {
	if (__ep_room > 0) __ep_log(__ep_n)
	return __ep_value
}

# AWK cannot tell how much it has printed, so a mark goes into the output and is taken out later.
function __ep_printed(__ep_n) {
	if (__ep_room > 0) {
		printf "%s", "\035\036\037"
		__ep_log(__ep_n)
	}
}
