# Added by everypath, after the last line of the measured program.

# Each BEGIN calls this, and the first call does the work.
function __ep_start() {
	if (__ep_name == "") return
	if (ARGV[0] ~ /\//) ARGV[0] = __ep_name
	__ep_name = ""
	# ZERO: under gawk's --lint, the counters are set here. Otherwise that only slows the start.
}

# Each exit calls this. It appends one line of counts, and the last whole line is the one to read.
function __ep_save(__ep_status, __ep_format) {
	if (__ep_file == "") return __ep_status
	# SAVE: the counters are written here.
	printf "\n" >> __ep_file
	# FLUSH: the file is flushed here.
	return __ep_status
}

BEGIN { __ep_start() }
# LAST: END, or BEGIN where an END would make the program read its input.
