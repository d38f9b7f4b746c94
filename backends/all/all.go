// Package all registers every engine and target.
package all
