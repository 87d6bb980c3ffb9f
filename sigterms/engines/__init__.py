"""Where a corpus is kept: in the work folder, or on a server."""
