from schemas.jobs import Drawing, Series

FRUIT = {"Apples": 3, "Pears": 5, "Plums": 8}
NO_PEARS = {"Apples": 3, "Plums": 8}
CHART = Drawing(
    id="fruit",
    kind="bar",
    title="Fruit",
    labels=tuple(FRUIT),
    series=(Series(name="Fruit", values=tuple(FRUIT.values())),),
)
