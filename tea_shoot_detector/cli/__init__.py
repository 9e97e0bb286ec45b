"""The tea-shoot command."""
