"""The games that come with Astragal."""
