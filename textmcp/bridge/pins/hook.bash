# Bash reads this before a script, in case its seeding could not be replaced in memory.
# It seeds RANDOM from its process id, and SRANDOM from the system.
RANDOM=${SRANDOM-}
if [[ -r ${TEXTMCP_BASH_ENV-} ]]; then . "$TEXTMCP_BASH_ENV"; fi
