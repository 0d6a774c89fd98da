package endpoint

import (
	"slices"
	"strings"
)

// plainWord returns a word in lower case, without its extension, its dashes and its underscores.
func plainWord(word string) string {
	word = word[:strings.IndexAny(word+".", ".;")]
	return strings.ReplaceAll(strings.ReplaceAll(strings.ToLower(word), "-", ""), "_", "")
}

// IsForeignLogout reports whether a segment of a path, or a value in a query, says "log out" in a language other than English.
func IsForeignLogout(word string) bool {
	return slices.Contains([]string{
		"abmelden", "abmeldung", "ausloggen", "deconnexion", "déconnexion", "deconnecter", "sedeconnecter", "salir",
		"cerrarsesion", "cerrarsesión", "desconectar", "sair", "terminarsessao", "esci", "disconnetti", "uitloggen",
		"afmelden", "wyloguj", "wylogowanie", "odhlasit", "odhlaseni", "loggaut", "loggut", "logud", "kirjauduulos",
		"kijelentkezes", "deconectare", "cikis", "keluar", "dangxuat", "vyhod", "выход", "выйти", "退出", "注销", "登出", "ログアウト",
		"로그아웃",
	}, plainWord(word))
}

// IsForeignDeletion is IsForeignLogout for deleting, cancelling or unsubscribing. The word may go on, as in borrar_mensaje.
func IsForeignDeletion(word string) bool {
	word = plainWord(word)
	return slices.ContainsFunc([]string{
		"loeschen", "löschen", "loschen", "entfernen", "stornieren", "kuendigen", "kündigen", "supprimer", "effacer",
		"annuler", "borrar", "elimina", "anular", "excluir", "apagar", "deletar", "annulla", "rimuovi", "verwijder",
		"annuleren", "usun", "usuń", "anuluj", "skasuj", "smazat", "odstranit", "zrusit", "radera", "tabort", "slett",
		"poista", "torles", "sterge", "hapus", "batalkan", "iptal", "udalit", "удали", "отмени", "删除", "取消", "削除", "삭제",
		"abbestellen", "deaktivieren", "widerrufen", "austragen", "desabonner", "désabonner", "desinscri", "désinscri",
		"desactiv", "désactiv", "darsedebaja", "desuscrib", "disattiva", "uitschrijven", "wypisz",
	}, func(verb string) bool { return strings.HasPrefix(word, verb) })
}
