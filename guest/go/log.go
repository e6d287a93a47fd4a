package capiwasm

import (
	"fmt"

	"capiwasm/internal/contract"
)

// Debugf logs a detail that is hidden by default. Variables may hold secrets: do not log them.
func Debugf(format string, args ...any) {
	contract.Log("debug", fmt.Sprintf(format, args...))
}

// Infof logs something that an operator may want to know.
func Infof(format string, args ...any) {
	contract.Log("info", fmt.Sprintf(format, args...))
}

// Warnf logs something that an operator should look into.
func Warnf(format string, args ...any) {
	contract.Log("warn", fmt.Sprintf(format, args...))
}
