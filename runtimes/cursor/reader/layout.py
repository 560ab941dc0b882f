"""The names of the files and folders in one of Cursor's project folders."""

TRANSCRIPTS = "agent-transcripts"
TRUST_FILE = ".workspace-trusted"
