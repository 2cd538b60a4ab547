"""Models over HTTP. Needs the extra `serve`."""
