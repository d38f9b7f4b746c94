package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"fhelab/internal/process"
)

const timeLimit = 3 * time.Minute

type job struct {
	input, folder string
	env           []string
}

// run gives a program's output and its CPU seconds.
func (j job) run(program string, args ...string) (string, float64, error) {
	ctx, cancel := context.WithTimeout(context.Background(), timeLimit)
	defer cancel()
	cmd := process.Command(ctx, program, args...)
	var stdout, stderr strings.Builder
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(j.input), &stdout, &stderr
	cmd.Dir, cmd.Env = j.folder, append(os.Environ(), j.env...)
	if err := cmd.Run(); err != nil {
		return "", 0, errors.Join(ctx.Err(), fmt.Errorf("%w: %.300s", err, &stderr))
	}
	return stdout.String(), (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), nil
}

// timed is run with the median of several times. A program that takes seconds is run less often.
func (j job) timed(program string, args ...string) (output string, seconds float64, err error) {
	const enoughSeconds = 3
	var times []float64
	for total := 0.0; err == nil && len(times) < repeats && total < enoughSeconds; total += seconds {
		output, seconds, err = j.run(program, args...)
		times = append(times, seconds)
	}
	return output, median(times), err
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
