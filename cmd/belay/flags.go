package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"belay/config"
	"belay/internal/engagement"
	"belay/internal/userfile"
	"belay/privacy"
)

// flags are those that every command takes.
type flags struct {
	engagement, config, backend, mode, burp string
	unsafe, ephemeral, demo                 bool
}

func (f *flags) register(root *cobra.Command) {
	set := root.PersistentFlags()
	set.StringVar(&f.engagement, "engagement", "default", "the `NAME` of the client's job; nothing crosses between two")
	set.StringVar(&f.config, "config", "", "read this `FILE` instead of the main settings")
	set.StringVar(&f.backend, "backend", "", "the `NAME` of a backend in the settings, or rules")
	set.StringVar(&f.mode, "mode", "", "the privacy `MODE`: strict, balanced or off")
	set.StringVar(&f.burp, "burp", "", "the `URL` of Burp's MCP extension, or off")
	set.BoolVar(&f.unsafe, "unsafe", false, "let the model ask to send requests; each still needs your approval")
	set.BoolVar(&f.ephemeral, "ephemeral", false, "work in an empty engagement in memory, and write nothing")
	set.BoolVar(&f.demo, "demo", false, "work on a built-in shop and a stand-in Burp; ephemeral, with unsafe on")
}

// check refuses flags that would otherwise be passed over, such as one filled from a shell variable that is not set.
func (f *flags) check(command *cobra.Command) error {
	for _, name := range []string{"engagement", "config", "backend", "mode", "burp"} {
		if given := command.Flag(name); given.Changed && strings.TrimSpace(given.Value.String()) == "" {
			return fmt.Errorf("--%s is empty; give it a value, or leave it out", name)
		}
	}
	if f.demo && f.burp != "" && !f.burpIsOff() {
		return errors.New("--demo has a stand-in Burp of its own; leave out --burp to try the demo, or --demo to use your Burp")
	}
	return nil
}

func (f *flags) burpIsOff() bool { return strings.EqualFold(strings.TrimSpace(f.burp), config.BurpOff) }

// settings returns the settings files with the flags laid over them.
func (f *flags) settings() (config.Settings, config.Paths, error) {
	paths, err := config.Locate(f.engagement)
	if err != nil {
		return config.Settings{}, paths, usageError{err}
	}
	home := paths // programs are never picked up from beside a --config file
	if f.config != "" {
		if paths.Settings, err = userfile.Expand(f.config); err == nil {
			_, err = os.Stat(paths.Settings)
		}
		if err != nil {
			return config.Settings{}, paths, fmt.Errorf("--config: %w; check the path", err)
		}
	}
	var sealed []string
	if !f.inMemory() {
		sealed = config.SealKeys(paths, settingsFiles(paths)...)
	}
	settings, err := config.Load(settingsFiles(paths)...)
	if err != nil {
		return settings, paths, err
	}
	settings.Warnings = append(settings.Warnings, sealed...)
	settings.Discover(home)
	if err := settings.Choose(settings.Backend); err != nil {
		return settings, paths, err
	}
	if err := f.override(&settings, paths); err != nil {
		return settings, paths, usageError{err}
	}
	return settings, paths, nil
}

// engagementOptions returns how the flags and the settings say to open the engagement.
func (f *flags) engagementOptions() (engagement.Options, error) {
	settings, paths, err := f.settings()
	options := engagement.Options{Name: f.engagement, Settings: settings, Paths: paths, Version: version(), Ephemeral: f.inMemory()}
	if mode, notGiven := privacy.ParseMode(f.mode); notGiven == nil {
		options.Mode = &mode
	}
	return options, err
}

func settingsFiles(paths config.Paths) []string {
	return []string{paths.Settings, filepath.Join(paths.Engagement, "config.toml")}
}

func (f *flags) override(settings *config.Settings, paths config.Paths) (err error) {
	settings.Tools.Unsafe = settings.Tools.Unsafe || f.unsafe
	if f.demo {
		settings.Serve = demoServe(settings.Serve)
	}
	if f.mode != "" {
		if _, err := privacy.ParseMode(f.mode); err != nil {
			return fmt.Errorf("--mode: %w", err)
		}
		settings.Privacy.Mode = f.mode
	}
	if f.backend != "" {
		if err := settings.Choose(f.backend); err != nil {
			return fmt.Errorf("--%w (the settings are in %s)", err, paths.Settings)
		}
	}
	switch {
	case f.burpIsOff():
		settings.Burp.URL = config.BurpOff
	case f.burp != "":
		if settings.Burp.URL, err = config.NormalizeURL(f.burp); err != nil {
			return fmt.Errorf("--burp: %w", err)
		}
	}
	return nil
}

// demoServe keeps only a loopback address, which the tester's clients know. The demo has no use for their token or certificate.
func demoServe(theirs config.Serve) config.Serve {
	plain := config.Serve{Listen: theirs.Listen}
	if _, err := plain.Address(""); err != nil {
		return config.Serve{}
	}
	return plain
}

// inMemory reports whether this run writes nothing.
func (f *flags) inMemory() bool { return f.ephemeral || f.demo }
