import streamlit as st

st.title("Features")
