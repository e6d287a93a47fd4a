version: 1
plugins:
  - name: kubeadm
    source: builtin:kubeadm@1
inputs: [class.yaml, templates.yaml, clusters/]
