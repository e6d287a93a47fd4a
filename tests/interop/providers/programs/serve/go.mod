module capiwasm/serve

go 1.26.0
