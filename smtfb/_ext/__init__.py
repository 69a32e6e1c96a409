"""The compiled core. Its sources are in ext/; the stubs here describe it."""
