# Whole GPUs for training, and shared GPUs for notebooks. One node must not offer both, so each kind has its own pool.
apiVersion: volchart/v1
name: gpu
type: full-stack

volcano:
  version: 1.15.1

schedulers:
  - name: volcano
    nodePool: {label: pool, values: [general]}
    queues:
      - name: default  # work that names no queue gets no GPU
        capability: {nvidia.com/gpu: 0}

  - name: training
    nodePool: {label: pool, values: [gpu]}
    plugins:
      - name: binpack  # fill one node's GPUs before starting on the next
        arguments:
          binpack.resources: nvidia.com/gpu
          binpack.resources.nvidia.com/gpu: 10
    queues:
      - name: training
        capability: {nvidia.com/gpu: 32}

  - name: notebooks
    nodePool: {label: pool, values: [vgpu]}  # nodes that run Volcano's vGPU device plugin
    plugins:
      - name: deviceshare
        arguments:
          deviceshare.VGPUEnable: true
          deviceshare.SchedulePolicy: binpack
    queues:
      - name: notebooks
        capability: {volcano.sh/vgpu-number: 64}
