{{- $values := .Values.admission }}
{{- $certificate := $values.certificate }}
{{- $name := include "volchart.admissionName" . }}
{{- $this := dict "root" . "values" $values "component" "admission" "name" $name }}
{{- if and $values.enabled (eq $certificate.mode "generated") -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-certificate
  {{- include "volchart.place" $this | nindent 2 }}
data:
  certificate.sh: |
    {{- .Files.Get "files/certificate.sh" | trim | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}-certificate
  {{- include "volchart.place" $this | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [{{ $certificate.secretName | quote }}]
    verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}-certificate
  {{- include "volchart.place" $this | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ $name }}-certificate
{{ include "volchart.subjects" $this }}
{{- else if and $values.enabled (eq $certificate.mode "cert-manager") -}}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: {{ $name | quote }}
  {{- include "volchart.place" $this | nindent 2 }}
spec:
  secretName: {{ $certificate.secretName | quote }}
  dnsNames:
    - {{ $name }}-service.{{ .Release.Namespace }}.svc
  usages: [digital signature, key encipherment, server auth]
  duration: 8760h
  issuerRef:
    {{- $own := dict "name" (printf "%s-ca" $name) "kind" "Issuer" "group" "cert-manager.io" }}
    {{- include "volchart.data" ($certificate.issuerRef | default $own) | nindent 4 }}
{{- if not $certificate.issuerRef }}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: {{ $name }}-self-signed
  {{- include "volchart.place" $this | nindent 2 }}
spec:
  selfSigned: {}
---
# A long-lived CA, so that replicas with the old and with the renewed certificate are both trusted.
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: {{ $name }}-ca
  {{- include "volchart.place" $this | nindent 2 }}
spec:
  isCA: true
  commonName: Volcano admission CA
  secretName: {{ $name }}-ca
  duration: 87600h
  privateKey:
    rotationPolicy: Never
  issuerRef:
    name: {{ $name }}-self-signed
    kind: Issuer
    group: cert-manager.io
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: {{ $name }}-ca
  {{- include "volchart.place" $this | nindent 2 }}
spec:
  ca:
    secretName: {{ $name }}-ca
{{- end }}
{{- end }}
