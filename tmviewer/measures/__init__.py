"""The measure protocol and registry, with one subpackage for each measure."""
