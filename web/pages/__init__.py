"""The dashboard's pages, one module for each, with the JSON routes that their buttons call."""
