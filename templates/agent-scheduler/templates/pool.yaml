{{ include "volchart.poolPolicy" (dict "root" .) }}
