"""News reports in several languages. Only the first two of each are of one event."""

REPORTS = {
    "English": [
        (
            "Storm closes the Eastbrook ferry",
            "The Eastbrook ferry stays in port after a storm damaged its ramp on Monday.",
        ),
        (
            "No ferries from Eastbrook as ramp is damaged",
            "Storm damage has stopped all Eastbrook ferries, the harbour master said.",
        ),
        (
            "The library opens on Sundays",
            "From May the town library will be open on Sundays, and it will lend tools.",
        ),
        (
            "The price of bread is up again",
            "Bakers say that they have had to raise it, and that flour will not be cheaper in May.",
        ),
    ],
    "German": [
        (
            "Sturm legt die Fähre in Ostbruck lahm",
            "Die Fähre bleibt im Hafen, nachdem der Sturm am Montag ihre Rampe beschädigt hat.",
        ),
        (
            "Ostbruck: Keine Fähre nach Schaden an der Rampe",
            "Der Sturm hat die Rampe beschädigt, sagte der Hafenmeister von Ostbruck.",
        ),
        (
            "Die Bücherei ist jetzt auch sonntags offen",
            "Es wurde nicht nur das beschlossen, sondern auch, dass sie mehr verleihen soll.",
        ),
        (
            "Das Brot ist jetzt auch wieder teurer",
            "Es wurde nicht nur das Mehl knapp, sondern auch, dass sie mehr zahlen, ärgert.",
        ),
    ],
    "Russian": [
        (
            "Шторм остановил паром в Остбруке",
            "Паром остался в порту после того, как шторм повредил причал.",
        ),
        (
            "Паромы из Остбрука не ходят из-за шторма",
            "Причал повреждён штормом, сообщил начальник порта.",
        ),
        (
            "Библиотека откроется по воскресеньям",
            "После того, как это решили, она будет выдавать и инструменты.",
        ),
        (
            "Хлеб снова подорожал",
            "После того, как мука стала дороже, это будет и дальше, говорят пекари.",
        ),
    ],
    "Chinese": [
        ("风暴导致东溪渡轮停航", "周一的风暴损坏了码头，东溪渡轮目前停留在港口。"),
        ("东溪渡轮因码头受损全面停航", "港务长表示，风暴损坏了东溪的码头，渡轮暂停运营。"),
        ("图书馆周日开放", "从五月起，镇图书馆将在周日开放，馆长表示还可以借用工具。"),
        ("面包价格再次上涨", "面包师表示，从五月起面粉不会更便宜，他们不得不提价。"),
    ],
    "Japanese": [
        (
            "暴風で東川フェリーが欠航",
            "月曜日の暴風で桟橋が壊れたため、東川フェリーは港にとどまっています。",
        ),
        ("東川フェリー、桟橋の破損で全便欠航", "港長は、暴風で桟橋が壊れたと話しています。"),
        ("図書館が日曜日も開館", "五月から町の図書館は日曜日も開くことになったと話しています。"),
        ("パンがまた値上がり", "小麦粉が高くなったため、値上げすることになったと話しています。"),
    ],
}
