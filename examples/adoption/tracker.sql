-- A home-made tracker of five tables, with a few rows.

CREATE TABLE people (id serial PRIMARY KEY, login text NOT NULL);
CREATE TABLE boards (id serial PRIMARY KEY, code text NOT NULL, owner_id integer REFERENCES people);
CREATE TABLE tickets (
    ticket_id serial PRIMARY KEY,
    board_id integer NOT NULL REFERENCES boards,
    summary text,
    body text,
    done boolean NOT NULL DEFAULT false,
    assignee_id integer REFERENCES people,
    opened timestamptz NOT NULL DEFAULT now(),
    severity text DEFAULT 'normal'
);
CREATE TABLE tags (id serial PRIMARY KEY, ticket_id integer REFERENCES tickets
    ON DELETE CASCADE, tag text);
CREATE INDEX ON tags (ticket_id);
CREATE TABLE comments (
    id serial PRIMARY KEY,
    ticket_id integer REFERENCES tickets ON DELETE CASCADE,
    person_id integer REFERENCES people,
    said text,
    said_at timestamptz DEFAULT now()
);

INSERT INTO people (login) VALUES ('ann'), ('bob');
INSERT INTO boards (code, owner_id) VALUES ('ops', 1);
INSERT INTO tickets (board_id, summary, assignee_id, severity)
VALUES (1, 'Disk is full', 2, 'high'), (1, 'Renew the certificate', NULL, 'normal');
INSERT INTO tags (ticket_id, tag) VALUES (1, 'storage');
INSERT INTO comments (ticket_id, person_id, said) VALUES (1, 2, 'On it.');
