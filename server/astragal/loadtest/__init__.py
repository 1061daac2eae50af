"""The load test behind `astragal loadtest`. Its Python names are not public."""
