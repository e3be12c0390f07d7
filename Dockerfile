FROM python:3.11-slim

ENV PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore
# The default build of PyTorch would bring several gigabytes of CUDA.
RUN pip install --index-url https://download.pytorch.org/whl/cpu "torch<2.15" "torchvision<0.30"
COPY requirements.txt /source/
RUN pip install --requirement /source/requirements.txt
COPY . /source
RUN pip install --no-deps /source && rm -rf /source

RUN useradd --create-home --uid 1000 convscope && install --directory --owner convscope /data
USER convscope
WORKDIR /home/convscope
ENV CONVSCOPE_HOME=/data/workspace HF_HOME=/data/huggingface TORCH_HOME=/data/torch
VOLUME /data

EXPOSE 8501
HEALTHCHECK --start-period=30s CMD ["python", "-c", \
    "from urllib.request import urlopen; urlopen('http://127.0.0.1:8501/_stcore/health')"]
ENTRYPOINT ["convscope", "--host", "0.0.0.0", "--port", "8501", "--no-browser"]
