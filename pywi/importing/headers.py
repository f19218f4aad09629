"""What the headers of a CSV file mean."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass

from pywi.importing.source import BadFile


def fold(text: str) -> str:
    """Without case, accents, spaces or punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", text).casefold())


def vocabulary(**spellings: str) -> dict[str, str]:
    """Turns meaning="one|another" into a look-up by folded spelling."""
    return {fold(s): meaning for meaning, names in spellings.items() for s in names.split("|")}


JIRA = vocabulary(
    title="Summary|Resumen|Résumé|Resumo|요약",
    key="Issue key|Work item key|Key|Clave de incidencia|Clé de ticket|Chave da item|이슈 키",
    id="Issue id|Work item id|ID de la incidencia|ID de ticket|ID da item|이슈 ID",
    type="Issue Type|Work type|Tipo de Incidencia|Type de ticket|Tipo de item|이슈 유형",
    status="Status|Estado|État|상태",
    status_category="Status Category|Categoría de estado|Catégorie d'état|Categoria do status"
    "|상태 범주",
    project_name="Project name|Space name|Nombre del proyecto|Nom du projet|Nome do projeto"
    "|프로젝트 이름",
    project_description="Project description|Descripción del proyecto|Description du projet"
    "|Descrição do projeto|프로젝트 설명",
    priority="Priority|Prioridad|Priorité|Prioridade|우선 순위",
    resolution="Resolution|Resolución|Résolution|Resolução|해결",
    assignees="Assignee|Persona asignada|Responsable|Personne assignée|Responsável|담당자",
    author="Reporter|Informador|Rapporteur|Relator|보고자",
    creator="Creator|Creador|Créateur|Criador|만든 사람",
    subscribers="Watchers|Interesados|Observadores|Seguidores|Observateurs|관찰자",
    created_at="Created|Creada|Création|Criado|만듦",
    updated_at="Updated|Actualizada|Mise à jour|Atualizado(a)|업데이트",
    closed_at="Resolved|Resuelta|Résolu|Resolvido|해결됨",
    due_date="Due date|Fecha de vencimiento|Date d'échéance|Data limite|기한",
    description="Description|Descripción|Descrição|설명",
    labels="Labels|Etiquetas|Étiquettes|Categorias|Rótulos|레이블",
    iteration="Sprint|스프린트",
    milestone="Fix versions|Fix Version/s|Versiones corregidas|Versions corrigées"
    "|Versões corrigidas|수정 버전",
    comment="Comment|Comentario|Commentaire|Comentário|Comentar|댓글",
    parent_id="Parent|Parent id|Principal|Pai|상위 항목",
    parent="Parent key|Clave principal|Clé parent|Chave pai|상위 키",
    time_estimate="Original estimate|Estimación original|Estimation originale|Estimativa original"
    "|최초 추정치",
    time_spent="Time Spent|Tiempo Trabajado|Temps consacré|Tempo gasto|소요 시간",
    timelog="Log Work|Registrar trabajo|Consigner le travail|Registro de trabalho|작업 로그",
    confidential="Security Level|Nivel de Seguridad|Niveau de sécurité|Nível de Segurança"
    "|보안 수준",
    attachment="Attachment|Adjunto|Pièce jointe|Anexo|첨부 파일",
    choices="Components|Component/s|Componentes|Composants|컴포넌트|Affects versions"
    "|Affects Version/s|Versiones afectadas|Versions affectées|Versões afetadas",
    custom="Environment|Entorno|Environnement|Ambiente|환경|Team Name",
    # Each repeats what another column or another row says.
    ignore="Project key|Space key|Clave del proyecto|Clé de projet|Chave do projeto|프로젝트 키"
    "|Parent summary",
)
JIRA_FIELDS = vocabulary(
    weight="Story Points|Story point estimate|Puntos de historia",
    start_date="Start date|Fecha de inicio|Date de début|Data de início|시작 날짜",
    parent="Epic Link|Parent Link|Enlace de épica|Lien d'epic",
    iteration="Sprint",
    rank="Rank|Clasificación|Classement|Classificação|순위",
)
_JIRA_WRAPPERS = vocabulary(
    custom="Custom field|Campo personalizado|Champs personnalisés|Champ personnalisé"
    "|사용자정의 필드",
    inward="Inward issue link|Enlace a la incidencia interna|Lien du ticket entrant"
    "|Link de item de entrada|내부 이슈 링크",
    outward="Outward issue link|Enlace de incidencia saliente|Lien de ticket sortant"
    "|Link de item de saída|나가는 방향 이슈 연결",
)

GITLAB = vocabulary(
    title="Title",
    key="Issue ID|IID",
    id="ID",
    url="URL",
    type="Type",
    state="State",
    status="Status",
    description="Description",
    author="Author",
    author_id="Author Username",
    assignees="Assignee|Assignees",
    assignees_id="Assignee Username|Assignee Usernames",
    confidential="Confidential",
    start_date="Start Date",
    due_date="Due Date",
    created_at="Created At (UTC)|Created At",
    updated_at="Updated At (UTC)|Updated At",
    closed_at="Closed At (UTC)|Closed At",
    milestone="Milestone",
    iteration="Iteration",
    weight="Weight",
    labels="Labels",
    time_estimate="Time Estimate",
    time_spent="Time Spent",
    parent_id="Parent ID",
    custom="Epic Title",
    ignore="Parent IID|Parent Title|Epic ID",
)

PLAIN = vocabulary(
    title="Title|Summary|Subject|Name|Task name|Card name|Título|Titre|Titel|Resumen|Résumé|Resumo"
    "|제목|요약|标题|タイトル|件名",
    key="ID|Key|Number|No|IID|Issue ID|Issue number|Task ID|Ticket ID|Reference",
    type="Type|Issue type|Work item type|Tracker|Kind|Tipo",
    state="State",
    status="Status|Estado|État|상태",
    status_category="Status category",
    description="Description|Body|Details|Notes|Descripción|Descrição|Beschreibung|설명",
    author="Author|Reporter|Creator|Created by|Opened by",
    assignees="Assignee|Assignees|Assigned to|Owner",
    confidential="Confidential|Private",
    created_at="Created|Created at|Created on|Created date|Date created|Creation date",
    updated_at="Updated|Updated at|Updated on|Modified|Last modified|Last updated|Changed date",
    closed_at="Closed at|Closed on|Closed date|Date closed|Completed at|Resolved at",
    start_date="Start|Start date",
    due_date="Due|Due date|Due on|Deadline",
    labels="Labels|Label|Tags|Tag",
    milestone="Milestone|Target version|Fix version",
    iteration="Iteration|Sprint|Cycle",
    weight="Weight|Points|Story points",
    health_status="Health status",
    priority="Priority",
    time_estimate="Time estimate",
    time_spent="Time spent",
    parent="Parent|Parent ID|Parent key",
    project="Project",
    comment="Comment|Comments",
)

# What --map may name. `custom` makes a custom field, and `ignore` leaves the column out.
FIELDS = sorted(
    {*PLAIN.values(), "resolution", "parent_id", "id", "subscribers", "custom", "ignore"}
)
_WRAPPED = re.compile(r"([^(（]+)[(（](.*)[)）]")
_PEOPLE = ("author", "creator", "assignees", "subscribers")
_REPEATED = {"labels", "assignees", "subscribers", "comment", "custom", "ignore", "iteration"}


@dataclass(frozen=True)
class Column:
    index: int
    header: str
    meaning: str
    name: str  # Of the custom field or the link type.


def mapping(pairs: Mapping[str, str]) -> dict[str, str]:
    """--map as folded header: field. The field may be on either side, and spelled as a header."""
    known = JIRA | PLAIN | {fold(field): field for field in FIELDS}
    mapped = {}
    for header, field in pairs.items():
        if fold(field) not in known and fold(header) in known:
            header, field = field, header
        if fold(field) not in known:
            raise BadFile(f'--map names the unknown field "{field}"; use {", ".join(FIELDS)}')
        mapped[fold(header) or header.strip()] = known[fold(field)]
    return mapped


def columns(header: list[str], words: Mapping[str, str], mapped: Mapping[str, str]) -> list[Column]:
    """Each column's meaning, or "" for none. A field that --map gives is taken from no other."""
    taken = set(mapped.values()) - _REPEATED
    found = []
    for index, text in enumerate(map(str.strip, header)):
        name, meaning = text, words.get(fold(text), "")
        wrapped = _WRAPPED.fullmatch(text) if words is JIRA else None
        if wrapped and fold(wrapped[1]) in _JIRA_WRAPPERS:
            name, meaning = wrapped[2].strip(), _JIRA_WRAPPERS[fold(wrapped[1])]
            if meaning == "custom":
                meaning = JIRA_FIELDS.get(fold(name), meaning)
        elif words is JIRA and not meaning:
            meaning = JIRA_FIELDS.get(fold(text)) or _account_ids(text)
        elif text == "#":
            meaning = "key"
        meaning = mapped.get(fold(text) or text, "" if meaning in taken else meaning)
        found.append(Column(index, text, meaning, name))
    return found


def _account_ids(header: str) -> str:
    """Beside each column of people Jira has one of their ids, named as in "ID del creador"."""
    people, marks = re.subn(
        r"(?i)^id\W+((de la|de los|del|de|des|du|dos|do|da)\W)?|[\W_]*id$", "", header
    )
    meaning = JIRA.get(fold(people))
    return f"{meaning}_id" if marks and meaning in _PEOPLE else ""
