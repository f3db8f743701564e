FROM python:3.11-slim

ENV PYTHONUNBUFFERED=1 RINGHUNT_DATA=/data
COPY requirements.txt /tmp/
# Any value adds the reader of iPhones' HEIC photographs, whose wheels are under the GPL.
ARG RINGHUNT_HEIC=
RUN pip install --no-cache-dir -r /tmp/requirements.txt ${RINGHUNT_HEIC:+pillow-heif}
COPY . /tmp/source
RUN pip install --no-cache-dir --no-deps /tmp/source \
    && rm -r /tmp/source \
    && useradd --create-home --uid 1000 ringhunt \
    && install -d -o ringhunt -g ringhunt -m 700 /data

USER ringhunt
WORKDIR /home/ringhunt
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=60s \
    CMD ["python", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/readyz')"]
CMD ["ringhunt", "up", "--host", "0.0.0.0"]
