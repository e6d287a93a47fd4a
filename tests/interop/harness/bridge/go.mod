module sigs.k8s.io/cluster-api/capiwasm-bridge

go 1.26.0
