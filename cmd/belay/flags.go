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

// globalFlags are the flags that every command takes.
type globalFlags struct {
	engagement, config, backend, mode, burp, send string
	unsafe, ephemeral, demo                       bool
}

func (f *globalFlags) register(root *cobra.Command) {
	set := root.PersistentFlags()
	set.StringVar(&f.engagement, "engagement", "default", "the `NAME` of a client's job; each has its own traffic and findings")
	set.StringVar(&f.config, "config", "", "read this `FILE` instead of the main settings")
	set.StringVar(&f.backend, "backend", "", "the `NAME` of a backend in the settings, or rules to use no model")
	set.StringVar(&f.mode, "mode", "", "the privacy `MODE`: strict, balanced or off")
	set.StringVar(&f.burp, "burp", "", "the `URL` of an extension in Burp, or off; by default belay finds its own")
	set.StringVar(&f.send, "send", "", "the `WAY` that requests leave: mcp (through Burp), proxy (its listener) or direct (no Burp)")
	set.BoolVar(&f.unsafe, "unsafe", false, "let the model ask to send requests; each still needs your approval")
	set.BoolVar(&f.ephemeral, "ephemeral", false, "work in an empty engagement in memory, and write nothing")
	set.BoolVar(&f.demo, "demo", false, "practise on a built-in shop, with no Burp or model; implies --ephemeral and --unsafe")
}

// check refuses flags that would otherwise be ignored, such as one filled from a shell variable that is not set.
func (f *globalFlags) check(command *cobra.Command) error {
	for _, name := range []string{"engagement", "config", "backend", "mode", "burp", "send"} {
		if given := command.Flag(name); given.Changed && strings.TrimSpace(given.Value.String()) == "" {
			return fmt.Errorf("--%s is empty; give it a value, or leave it out", name)
		}
	}
	if f.demo && f.burp != "" && !f.burpIsOff() {
		return errors.New("--demo has a stand-in Burp of its own; leave out --burp to try the demo, or --demo to use your Burp")
	}
	if f.demo && f.send != "" {
		return errors.New("--demo sends through its stand-in Burp; leave out --send")
	}
	return nil
}

func (f *globalFlags) burpIsOff() bool {
	return strings.EqualFold(strings.TrimSpace(f.burp), config.BurpOff)
}

// loadSettings reads the settings files and applies the flags to them. Unless this run writes nothing, it also seals any
// plain key in those files.
func (f *globalFlags) loadSettings() (config.Settings, config.Paths, error) {
	paths, err := config.Locate(f.engagement)
	if err != nil {
		return config.Settings{}, paths, usageError{err}
	}
	defaultPaths := paths // belay looks for backend programs there, never beside a --config file
	if f.config != "" {
		paths.Settings, err = userfile.Expand(f.config)
		if err == nil {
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
	settings.Discover(defaultPaths)
	if err := settings.Choose(settings.Backend); err != nil {
		return settings, paths, err
	}
	if err := f.override(&settings, paths); err != nil {
		return settings, paths, usageError{err}
	}
	return settings, paths, nil
}

// engagementOptions returns how the flags and the settings say to open the engagement.
func (f *globalFlags) engagementOptions() (engagement.Options, error) {
	settings, paths, err := f.loadSettings()
	options := engagement.Options{Name: f.engagement, Settings: settings, Paths: paths, Version: version(), Ephemeral: f.inMemory()}
	options.Notify = warn
	if mode, err := privacy.ParseMode(f.mode); err == nil { // it fails if --mode was not given
		options.Mode = &mode
	}
	return options, err
}

// settingsFiles returns the main settings file and the engagement's own, which overrides it.
func settingsFiles(paths config.Paths) []string {
	return []string{paths.Settings, filepath.Join(paths.Engagement, "config.toml")}
}

// override applies the flags to the settings.
func (f *globalFlags) override(settings *config.Settings, paths config.Paths) error {
	settings.Tools.Unsafe = settings.Tools.Unsafe || f.unsafe
	if f.demo {
		settings.Serve = demoServeSettings(settings.Serve)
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
	if f.burp != "" {
		url, err := config.NormalizeBurpURL(f.burp)
		if err != nil {
			return fmt.Errorf("--burp: %w", err)
		}
		settings.Burp.URL, settings.Burp.PreferOwn = url, false
	}
	if f.send != "" {
		if err := settings.SendBy(f.send); err != nil {
			return fmt.Errorf("--send %w", err)
		}
	}
	return nil
}

// inMemory reports whether this run writes nothing.
func (f *globalFlags) inMemory() bool { return f.ephemeral || f.demo }
