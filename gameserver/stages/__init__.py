"""The stage of each confirmed parasite."""
