module example.com/additions

go 1.26

require capiwasm v0.0.0

replace capiwasm => ../../../../guest/go
