"""The terminal client behind `astragal play` and `astragal watch`. Its Python names are not public."""
