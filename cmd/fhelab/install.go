package main

import (
	"context"
	"errors"
	"fmt"

	"fhelab/install"
)

const locationUsage = "[--user | --sys-prefix | --prefix DIR]"

var _ = define(command{name: "install", usage: locationUsage, summary: "Register the kernel with Jupyter.", run: installKernel})

var _ = define(command{name: "uninstall", usage: locationUsage, summary: "Remove the kernel from Jupyter.", run: uninstallKernel})

func installKernel(_ context.Context, c *call) error {
	where, err := c.parseLocation()
	if err != nil {
		return err
	}
	folder, err := install.Kernelspec(where)
	if err == nil {
		fmt.Fprintln(c.stdout, "Installed the kernel fhelab in", folder)
	}
	return err
}

func uninstallKernel(_ context.Context, c *call) error {
	where, err := c.parseLocation()
	if err != nil {
		return err
	}
	folder, found, err := install.RemoveKernelspec(where)
	switch {
	case err != nil:
	case found:
		fmt.Fprintln(c.stdout, "Removed", folder)
	default:
		fmt.Fprintln(c.stdout, "Nothing to remove: there is no", folder)
	}
	return err
}

func (c *call) parseLocation() (where install.Location, err error) {
	user := c.flags.Bool("user", false, "in the user's Jupyter folder (the default)")
	c.flags.BoolVar(&where.SysPrefix, "sys-prefix", false, "in the active Python environment")
	c.flags.Func("prefix", "under this `folder`'s share/jupyter", func(folder string) error {
		if where.Prefix = folder; folder == "" {
			return errors.New("name a folder")
		}
		return nil
	})
	if _, err := c.parse(0, 0); err != nil {
		return where, err
	}
	if *user && where != (install.Location{}) || where.SysPrefix && where.Prefix != "" {
		return where, c.misuse("give only one of --user, --sys-prefix and --prefix")
	}
	return where, nil
}
