"""Streamlit and Plotly pieces, grouped by subject."""
