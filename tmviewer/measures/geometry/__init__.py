"""The edge segments and views of a mark, shared by the geometric measures."""
