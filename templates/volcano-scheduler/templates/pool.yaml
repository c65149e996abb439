{{ include "volchart.poolPolicy" (dict "root" . "known" (include "volchart.poolIsKnown" .)) }}
