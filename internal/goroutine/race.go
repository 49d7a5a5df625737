//go:build race

package goroutine

// RaceEnabled reports whether the race detector is built in.
const RaceEnabled = true
