"""Stemming in languages whose endings have accents."""

import unicodedata

import pytest

# Each word, as it is typed without accents, and another of its forms.
WORDS = {
    "french": [
        ("modifiée", "modifiee", "modifier"),
        ("l'échouée", "echouee", "échouer"),
        ("Fermées", "fermees", "fermer"),
        ("première", "premiere", "premier"),
    ],
    "spanish": [
        ("configuración", "configuracion", "configuraciones"),
        ("ACTUALIZACIÓN", "actualizacion", "actualizar"),
        ("debería", "deberia", "deber"),
    ],
    "portuguese": [("configuração", "configuracao", "configurações")],
}

pytestmark = pytest.mark.not_on_citus("changes the install's language")


@pytest.fixture
def speak(wi):
    """Stems as an install with that --language does."""
    return lambda language: wi.sql(
        f"""ALTER TEXT SEARCH CONFIGURATION wi.search
            ALTER MAPPING REPLACE english_stem WITH {language}_stem"""
    )


@pytest.fixture
def make(wi, org):
    return lambda title, text=None: wi.create_item(
        org.owner, org.api, "issue", title, {"description": text}
    )


@pytest.fixture
def find(wi, org):
    return lambda query, sort="created_asc", **more: [
        row.id for row in wi.list_items(org.owner, org.acme, {"search": query, **more}, sort)
    ]


@pytest.mark.parametrize("language", WORDS)
def test_a_word_finds_its_other_forms_and_is_found_without_accents(speak, make, find, language):
    speak(language)
    for word, bare, other_form in WORDS[language]:
        items = [make(word), make(other_form), make(unicodedata.normalize("NFD", word))]

        assert find(word) == find(other_form) == find(other_form, search_in="title") == items
        assert {items[0], items[2]} <= set(find(bare))
        assert find(f'"{word}"') == [items[0], items[2]]
        assert not set(items) & set(find(f"-{word}"))
        assert make(bare) in find(word)


def test_other_forms_count_in_long_texts_and_for_relevance(speak, make, find):
    speak("french")
    in_title = make("Page modifiée")
    in_text = make("Page", "modifiée, modifier, modifiées")
    in_long_text = make("Page", "mot " * 30000 + "modifiée")

    for word in ("modifier", "modifiée"):
        assert find(word) == [in_title, in_text, in_long_text]
        assert find(word, "relevance")[0] == in_title


def test_a_stop_word_with_an_accent_is_ignored_beside_other_words(speak, make, find):
    speak("spanish")
    without, with_it = make("Falla el servidor"), make("También falla")

    assert find("también falla") == [without, with_it]
    assert find("también") == [with_it]
