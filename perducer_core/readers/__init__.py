"""One module a data format, each giving documents and events."""
