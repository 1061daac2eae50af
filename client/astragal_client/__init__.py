"""The Python SDK for Astragal."""
