#!/bin/sh
# Stands on the PATH in place of one awk, while `everypath cover run` is on.
#
# It hands its arguments to that process, which writes back the command to run instead. If there is
# nothing to measure, or nobody to ask, the real awk runs. The words between @ signs are filled in.
trap '' XFSZ
if {
	kill -0 @PID@ &&
		@MKFIFO@ @FOLDER@/$$.wait &&
		printf '%s\0' @NAME@ "$PWD" "${AWKPATH-}" "$@" >@FOLDER@/$$.ask &&
		{ echo $$ >@REQUESTS@ && read -r everypath_reply; } <>@FOLDER@/$$.wait
} 2>/dev/null && [ "$everypath_reply" = yes ]; then
	trap - XFSZ
	. @FOLDER@/$$.ask
fi
trap - XFSZ
exec @AWK@ "$@"
