// Package version says which fhelab this is.
package version

import "runtime/debug"

// Release is the version without the commit.
const Release = "0.1.0"

// String gives the release, with the commit where the build recorded one: "0.1.0+7c701d1".
func String() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return Release
	}
	var commit, modified string
	for _, setting := range info.Settings {
		switch {
		case setting.Key == "vcs.revision":
			commit = "+" + setting.Value[:min(7, len(setting.Value))]
		case setting.Key == "vcs.modified" && setting.Value == "true":
			modified = ".modified"
		}
	}
	return Release + commit + modified
}

// Of gives the version of a Go module that is linked in, or "" if it is not.
func Of(module string) string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, dependency := range info.Deps {
			if dependency.Path == module {
				return dependency.Version
			}
		}
	}
	return ""
}
