"""The tables and figures of both papers, compared with ours."""
