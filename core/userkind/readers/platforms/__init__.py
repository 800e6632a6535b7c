"""One module for each format of JSON record. Each imports only `userkind.plugin` of the core."""
