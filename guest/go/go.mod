module capiwasm

go 1.26
