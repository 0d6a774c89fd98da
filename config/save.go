package config

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"belay/config/internal/tomledit"
)

// SealKeys seals each plain key, token and variable in the files, and changes no other byte. The notices say what it
// did or could not do. It skips a faulty file, which Load reports.
func SealKeys(paths Paths, files ...string) (notices []string) {
	for _, name := range files {
		f, data, err := readFile(name)
		if err != nil {
			continue
		}
		plain := slices.DeleteFunc(append(f.secretTables(), f.variables()...), func(s secretKeys) bool { return s.plain() == "" })
		if len(plain) == 0 {
			continue
		}
		err = rewrite(name, data, func(doc *tomledit.Document) error {
			for _, s := range plain {
				sealed, err := seal(paths.MasterKey, s.plain())
				if err != nil {
					return err
				}
				doc.Set(s.path(""), sealed)
			}
			return nil
		})
		var which []string
		for _, s := range plain {
			which = append(which, keyName(s.path("")...))
		}
		if err != nil {
			notices = append(notices, fmt.Sprintf("%s works, but stays in plain text: %v", strings.Join(which, ", "), err))
		} else {
			notices = append(notices, fmt.Sprintf("%s: now sealed: %s", name, strings.Join(which, ", ")))
		}
	}
	return notices
}

// SaveKey seals the secret that ask returns, and saves it in place of any other source: as the api_key of the backend
// named table, or as the token of "burp", "serve" or "mcp.NAME". It writes to the last file that defines the table or
// gives it a secret, and returns that file. It calls ask only after it has found the table.
func SaveKey(paths Paths, table string, ask func() (string, error), files ...string) (string, error) {
	name, s, err := findSecretTable(table, files)
	if err != nil {
		return "", err
	}
	key, err := ask()
	if err != nil {
		return "", err
	}
	_, data, err := readFile(name) // again, because the file may have changed while the tester typed
	if err != nil {
		return "", err
	}
	return name, rewrite(name, data, func(doc *tomledit.Document) error {
		sealed, err := seal(paths.MasterKey, key)
		doc.Set(s.path(""), sealed)
		doc.Remove(s.path("_env"))
		doc.Remove(s.path("_cmd"))
		return err
	})
}

func findSecretTable(table string, files []string) (string, secretKeys, error) {
	var known []string
	fileOfTable, tables := map[string]string{}, map[string]secretKeys{} // both by the table's full name
	for _, name := range files {
		f, _, err := readFile(name)
		if err != nil {
			return "", secretKeys{}, err
		}
		for _, s := range f.secretTables() {
			fullName := strings.Join(s.table, ".")
			if fileOfTable[fullName] == "" || s.defines || s.sourceCount() > 0 {
				fileOfTable[fullName] = name
				tables[fullName] = s
			}
			add(&known, []string{strings.TrimPrefix(fullName, "backends.")})
		}
	}
	switch backend := "backends." + table; {
	case fileOfTable[backend] != "" && fileOfTable[table] != "":
		return "", secretKeys{}, fmt.Errorf("both [%s] and [%s] answer to that name; rename the backend",
			keyName(backend), keyName(table))
	case fileOfTable[backend] != "":
		return fileOfTable[backend], tables[backend], nil
	case fileOfTable[table] != "":
		return fileOfTable[table], tables[table], nil
	}
	return "", secretKeys{}, fmt.Errorf("no table under [backends], nor one with a url under [mcp], has that name; "+
		"add one, or choose from: %s", keyName(strings.Join(known, ", ")))
}

// SaveBackend adds a table to the main file, with the kind, model, base_url and
// api_key_env that b has, and makes it the backend if the file names none. It
// changes no choice and no table that is there: other engagements' chats, or a
// key, could otherwise go to another server.
func SaveBackend(paths Paths, name string, b Backend) error {
	before, data, err := readFile(paths.Settings)
	if err != nil {
		return err
	}
	return rewrite(paths.Settings, data, func(doc *tomledit.Document) error {
		if before.Backend == nil || *before.Backend == "" {
			doc.Set([]string{"backend"}, name)
		}
		for _, field := range [][2]string{{"kind", b.Kind}, {"model", b.Model}, {"base_url", b.BaseURL}, {"api_key_env", b.APIKeyEnv}} {
			if field[1] != "" {
				doc.Set([]string{"backends", name, field[0]}, field[1])
			}
		}
		after, err := parseFile(paths.Settings, doc.Bytes())
		if old, exists := before.Backends[name]; err == nil && exists && !reflect.DeepEqual(old, after.Backends[name]) {
			return fmt.Errorf("%s already has another [%s]; edit it, or use another name", paths.Settings, keyName("backends", name))
		}
		return err
	})
}

// rewrite applies change to a file's data, and saves the result if it is still valid.
func rewrite(name string, data []byte, change func(*tomledit.Document) error) error {
	doc, err := tomledit.Open(data)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if err := change(doc); err != nil {
		return err
	}
	if _, err := parseFile(name, doc.Bytes()); err != nil {
		return err
	}
	return writePrivate(name, doc.Bytes())
}
