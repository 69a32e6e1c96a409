"""GeoQuery: its fact base, and the FunQL executor."""
