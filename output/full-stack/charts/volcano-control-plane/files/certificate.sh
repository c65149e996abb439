#!/bin/sh
# Puts the admission certificate in $DESTINATION. It comes from the Secret $SECRET while that is valid for the
# Service; otherwise a new one is stored there first. Of replicas that start together, the first to write wins.
set -eu
umask 077

host="$SERVICE.$NAMESPACE.svc"
year=$((365 * 24 * 60 * 60))
work=$(mktemp -d "$HOME/certificate.XXXXXX")
trap 'rm -rf "$work"' EXIT
cd "$work"

fetch() {
  fields='{.metadata.resourceVersion},{.metadata.annotations.volchart\.io/certificate-revision}'
  fields="$fields"',{.data.ca\.crt},{.data.tls\.crt},{.data.tls\.key}'
  kubectl get secret "$SECRET" --namespace "$NAMESPACE" --ignore-not-found --output "jsonpath=$fields" >stored
  IFS=, read -r resource_version stored_revision ca certificate key <stored || true
  echo "$ca" | base64 -d >ca.crt
  echo "$certificate" | base64 -d >tls.crt
  echo "$key" | base64 -d >tls.key
}

usable() {
  [ "${stored_revision:-0}" -ge "$REVISION" ] &&
    openssl verify -CAfile ca.crt -purpose sslserver -verify_hostname "$host" -attime $(($(date +%s) + year)) tls.crt &&
    openssl x509 -in tls.crt -noout -text | grep -q DNS: &&
    [ "$(openssl x509 -in tls.crt -noout -pubkey)" = "$(openssl pkey -in tls.key -pubout)" ]
} >/dev/null 2>&1

generate() {
  cat >openssl.cnf <<END
[req]
distinguished_name = name
[name]
[authority]
basicConstraints = critical, CA:true
keyUsage = critical, keyCertSign
subjectKeyIdentifier = hash
[server]
basicConstraints = critical, CA:false
keyUsage = critical, digitalSignature
extendedKeyUsage = serverAuth
authorityKeyIdentifier = keyid
subjectAltName = DNS:$host
END
  for name in new-ca new; do
    openssl genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256 -out $name.key
  done
  openssl req -config openssl.cnf -x509 -extensions authority -days 3650 -key new-ca.key \
    -subj "/CN=Volcano admission CA $(openssl rand -hex 4)" -out new-ca.crt
  openssl req -config openssl.cnf -new -key new.key -subj "/CN=Volcano admission" -out new.csr
  openssl x509 -req -in new.csr -extfile openssl.cnf -extensions server -days 3650 \
    -CA new-ca.crt -CAkey new-ca.key -set_serial "0x$(openssl rand -hex 16)" -out new.crt
  # Replicas that still serve the old certificate must stay trusted until they are replaced.
  { cat new-ca.crt; openssl x509 -in ca.crt 2>/dev/null || true; } >bundle.crt
}

encoded() { base64 <"$1" | tr -d '\n'; }

# Fails if another replica has written since the fetch.
store() {
  cat >secret.json <<END
{
  "apiVersion": "v1",
  "kind": "Secret",
  "metadata": {
    "name": "$SECRET",
    "resourceVersion": "$resource_version",
    "annotations": {"volchart.io/certificate-revision": "$REVISION"}
  },
  "data": {"ca.crt": "$(encoded bundle.crt)", "tls.crt": "$(encoded new.crt)", "tls.key": "$(encoded new.key)"}
}
END
  if [ -z "$resource_version" ]; then
    kubectl create --namespace "$NAMESPACE" --validate=false --filename secret.json
  else
    kubectl patch secret "$SECRET" --namespace "$NAMESPACE" --type merge --patch-file secret.json
  fi
}

for attempt in 1 2 3 4 5; do
  fetch
  if usable; then
    cp ca.crt tls.crt tls.key "$DESTINATION"
    echo "The certificate in $NAMESPACE/$SECRET is valid for $host."
    exit 0
  fi
  echo "Making a certificate for $host."
  generate
  store || sleep "$attempt"
done
echo "Could not store a certificate in the Secret $NAMESPACE/$SECRET." >&2
exit 1
