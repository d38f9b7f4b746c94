// Package heap keeps the collector out of start-up and short compiles, where it would take as long
// as the work itself. It imports almost nothing, so it is initialized before the packages that allocate.
package heap

import "runtime/debug"

// usual is the collector's setting when the process started.
var usual = debug.SetGCPercent(400)

// Restore is for work that lasts, or holds gigabytes of keys.
func Restore() { debug.SetGCPercent(usual) }
