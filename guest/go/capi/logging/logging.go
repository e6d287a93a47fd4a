// Package logging is a logr sink that writes to the server's log.
//
// Its functions have the names of controller-runtime's, so code that imports that package only to log can import this
// one in its place, and leave client-go out of the component:
//
//	ctrl "capiwasm/capi/logging"
package logging

import (
	"context"
	"slices"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"

	"capiwasm"
)

// maxVerbosity leaves out the levels at which Kubernetes' libraries trace each step and print whole patches.
const maxVerbosity = 3

// Log is the logger of a context that has none. Info is logged as info, V(1) to V(3) as debug, and Error as a warning.
var Log = logr.New(sink{})

// SetLogger replaces [Log]. Call it in init, such as with logr.Discard() for a handler that logs too much.
func SetLogger(logger logr.Logger) {
	Log = logger
}

// LoggerFrom returns the context's logger, or else [Log], with these values.
func LoggerFrom(ctx context.Context, keysAndValues ...any) logr.Logger {
	logger := Log
	if ctx != nil {
		if own, err := logr.FromContext(ctx); err == nil {
			logger = own
		}
	}
	return logger.WithValues(keysAndValues...)
}

// LoggerInto returns a context that has this logger.
func LoggerInto(ctx context.Context, logger logr.Logger) context.Context {
	return logr.NewContext(ctx, logger)
}

// sink formats its values only when a line is written, since most loggers that get values never write one.
type sink struct {
	prefix string
	values []any
}

var formatter = funcr.NewFormatter(funcr.Options{LogInfoLevel: new("")})

func (sink) Init(logr.RuntimeInfo)  {}
func (sink) Enabled(level int) bool { return level <= maxVerbosity }

func (s sink) WithName(name string) logr.LogSink {
	return sink{s.prefix + name + ": ", s.values}
}

func (s sink) WithValues(keysAndValues ...any) logr.LogSink {
	return sink{s.prefix, slices.Concat(s.values, keysAndValues)}
}

func (s sink) Info(level int, message string, keysAndValues ...any) {
	_, line := formatter.FormatInfo(level, message, slices.Concat(s.values, keysAndValues))
	if level == 0 {
		capiwasm.Infof("%s%s", s.prefix, line)
	} else {
		capiwasm.Debugf("%s%s", s.prefix, line)
	}
}

func (s sink) Error(err error, message string, keysAndValues ...any) {
	_, line := formatter.FormatError(err, message, slices.Concat(s.values, keysAndValues))
	capiwasm.Warnf("%s%s", s.prefix, line)
}
