//go:build linux

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestFaultADamagedDatabaseIsLeftAsItIs(t *testing.T) {
	t.Parallel()
	const page = 16384
	garbage := strings.Repeat("junk", page/4)
	for name, damage := range map[string]func(string) string{
		"bad header":           func(db string) string { return garbage[:100] + db[100:] },
		"cut by half":          func(db string) string { return db[:len(db)/page/2*page] },
		"cut in the last page": func(db string) string { return db[:len(db)-100] },
		"garbage in the index": func(db string) string { return db[:4*page] + garbage + db[5*page:] },
		"garbage in the last":  func(db string) string { return db[:len(db)-page] + garbage },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := newFaultHome(t)
			h.run("import", h.write("first.har", har(0, 500)))
			more, damaged := h.write("more.har", har(500, 501)), damage(h.read(h.engagementFile("belay.db")))
			must(t, os.WriteFile(h.engagementFile("belay.db"), []byte(damaged), 0o600))
			for _, args := range [][]string{{"import", more}, {"scan"}, {"engagement", "rotate"}, {"doctor"}} {
				h.wantFailure(h.command(args...), "move the engagement's belay.db* files away, then restore a backup or start afresh")
			}
			if h.read(h.engagementFile("belay.db")) != damaged {
				t.Error("belay changed the file")
			}
			must(t, os.Remove(h.engagementFile("belay.db")))
			h.wantText(h.run("import", more), "1 added")
		})
	}
}

func TestFaultADamagedLogIsNotDroppedUnasked(t *testing.T) {
	t.Parallel()
	h := newFaultHome(t)
	h.run("import", h.write("first.har", har(0, 10)))
	s := start(t, h.command("import", h.write("second.har", har(10, 20)), "-"))
	s.await(s.stdout, "10 added")
	s.kill()
	log := h.engagementFile("belay.db-wal")
	whole := h.read(log)
	damaged := strings.Repeat("junk", 8) + whole[32:]
	must(t, os.WriteFile(log, []byte(damaged), 0o600))
	h.wantFailure(h.command("history"), log+" is damaged", "move this file away")
	if h.read(log) != damaged {
		t.Error("belay changed the log")
	}

	// Garbage after the last change is what a crash leaves.
	must(t, os.WriteFile(log, []byte(whole+strings.Repeat("junk", 5000)), 0o600))
	h.wantExchanges(20)
}

func TestFaultTheMasterKeyIsLost(t *testing.T) {
	t.Parallel()
	h := newFaultHome(t)
	h.setModel(`echo '{"type":"text","text":"'${#BELAY_API_KEY}' letters"}'` + "\n" + replyDone)
	h.storeKey("first-key")
	h.run("import", h.write("first.har", har(0, 10)))
	h.run("ask", "hello")
	token := h.run("serve", "--print-token")
	master, away := filepath.Join(h.dir, "master.key"), filepath.Join(h.scratch, "master.key")
	must(t, os.Rename(master, away))

	h.wantFailure(h.command("ask", "hello"), "nothing was sent", "restore the master key")
	h.wantFailure(h.command("audit", "verify"), "master.key")
	unaudited := h.write("unaudited.toml", strings.Replace(h.read(filepath.Join(h.dir, "config.toml")), "enabled = true", "", 1))
	h.wantFailure(h.command("--config", unaudited, "ask", "hello"), "master.key is missing; put it back")
	h.wantText(h.run("audit", "show"), "REPLY")
	h.wantFailure(h.command("serve", "--print-token"), "rotate the token")
	h.wantExchanges(10)
	if _, err := os.Stat(master); err == nil {
		t.Error("belay made a new master key unasked")
	}

	must(t, os.Rename(away, master))
	h.wantText(h.run("ask", "hello"), "9 letters")
	h.wantText(h.run("serve", "--print-token"), token)
	h.wantAuditRecords(2, "REPLY")

	must(t, os.Remove(master))
	for _, name := range []string{"audit.jsonl", "audit.head", "chain.key"} {
		must(t, os.Rename(h.engagementFile(name), filepath.Join(h.scratch, name)))
	}
	h.storeKey("second-key")
	h.run("serve", "--rotate-token")
	h.wantText(h.run("ask", "hello"), "10 letters")
	h.wantAuditRecords(1, "REPLY")
}

func TestFaultALargeDatabaseTakesNoWritesOnceDamageIsMet(t *testing.T) {
	t.Parallel()
	const page = 16384
	h := newFaultHome(t)
	h.fillForReading()
	h.run("import", h.write("first.har", har(0, 2000)))
	h.execSQL(`INSERT INTO properties VALUES ('ballast', zeroblob(33 << 20))`)
	h.dropLearnedSecrets()
	h.execSQL(`UPDATE properties SET value = 2002 WHERE name = 'queued'; INSERT INTO unlearned (exchange) VALUES (1), (2)`)
	sound := h.read(h.engagementFile("belay.db"))
	at := strings.Index(sound, "GET /1000 HTTP") / page * page
	damaged := sound[:at] + strings.Repeat("junk", page/4) + sound[at+page:]
	must(t, os.WriteFile(h.engagementFile("belay.db"), []byte(damaged), 0o600))
	more := h.write("more.har", har(2000, 2001))

	h.wantFailure(h.command("show", "1003"), "restore a backup")
	for _, args := range [][]string{{"import", more}, {"forget", "/login"}, {"engagement", "rotate"}} {
		h.wantFailure(h.command(args...), "restore a backup")
	}
	h.wantOutput(h.command("history"), "/login")
	h.wantOutput(h.command("show", "--redacted", "2"), "saw [REDACTED")
	if h.read(h.engagementFile("belay.db")) != damaged {
		t.Error("belay changed the file")
	}

	must(t, os.WriteFile(h.engagementFile("belay.db"), []byte(sound), 0o600))
	h.wantText(h.run("import", more), "1 added")
}
