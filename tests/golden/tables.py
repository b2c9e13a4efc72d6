"""The golden jobs' tables, and awkward new rows for each."""

import os
from datetime import date, timedelta
from pathlib import Path
from random import Random

import pandas as pd

ROWS = 120
TOPICS = {
    "billing": ["invoice charged twice", "refund my payment", "发票金额不对", "申请退款"],
    "delivery": ["parcel arrived late", "courier lost the box", "快递还没送到", "包裹破损"],
    "login": ["password reset fails", "account is locked", "无法登录账号", "忘记密码"],
}
PRAISE = ["南北通透", "精装修", "近地铁", "采光好"]
FAULTS = ["临街较吵", "需要翻新", "没有电梯", "楼层较低"]


def day(offset):
    return date(2023, 1, 1) + timedelta(days=offset)


def customer(random, number):
    age, spend = random.randint(18, 80), random.uniform(200, 4000)
    plan = random.choice(["basic", "plus", "pro"])
    risk = (age - 45) / 10 + (plan == "basic") - spend / 3000 + random.gauss(0, 0.6)
    return {
        "id": number + 1,
        "age": age,
        "spend": "" if number % 17 == 5 else f"${spend:,.2f}",
        "plan": plan,
        "joined": day(random.randrange(600)).isoformat(),
        "churn": "Yes" if risk > -0.2 else "No",
    }


def home(random, number):
    area, load = random.uniform(40, 260), random.uniform(300, 990)
    views, fee = random.randint(500, 40_000), random.uniform(800, 5000)
    district, listed = random.choice(["朝阳", "海淀", "丰台"]), random.randrange(600)
    remarks = random.sample(PRAISE + FAULTS, 4)
    praise = sum(remark in PRAISE for remark in remarks)
    price = 3 * area + load / 10 + views / 500 + fee / 50 + listed / 8 + 15 * praise
    return {
        "面积": f"{area:.2f}平米",
        "lift": f"{load:.1f} kg",
        "views": f"{views / 10_000:.1f}万" if number % 4 == 0 else views,
        "fee": f"¥{fee:,.2f}",
        "listed": f"{day(listed):%d/%m/%Y}",
        "district": district,
        "remarks": "，".join(remarks),
        "price": round(price + 60 * (district == "海淀") + random.gauss(0, 25), 1),
    }


def sale(random, number):
    warmth, discount = random.uniform(-5, 30), random.randint(0, 40)
    sold = 100 + 4 * warmth + 2 * discount + number / 10 + random.gauss(0, 9)
    return {
        "day": f"{day(9 * number - 1000):%d.%m.%Y}",
        "warmth": "-200,0" if number % 29 == 3 else f"{warmth:.1f}".replace(".", ","),
        "discount": f"{discount}%",
        "sold": f"{sold:.2f}".replace(".", ","),
    }


def visit(random, number):
    dose, weight = random.uniform(1, 9), random.uniform(50, 110)
    response = dose - weight / 16 + random.gauss(0, 0.9)
    return {
        "patient": f"P{number // 3:03}",
        "dose": round(dose, 2),
        "weight": f"{weight:.1f}kg",
        "ward": random.choice(["001", "002", "010"]),
        "cured": int(response > 0),
    }


def ticket(random, number):
    topic = list(TOPICS)[number % 3]
    stray = random.choice([phrase for phrases in TOPICS.values() for phrase in phrases])
    phrases = [*random.sample(TOPICS[topic], 2), stray]
    return {
        "message": " ".join(random.sample(phrases, 3)),
        "amount": f"€{random.gauss(1500 + 500 * (number % 3), 300):,.2f}",
        "opened": f"{day(random.randrange(600)):%d %b %Y}",
        "channel": random.choice(["mail", "phone", "chat"]),
        "topic": topic,
    }


NEW_ROWS = {
    "customers.new.csv": """\
id,age,spend,plan,joined
901,34,"$1,234.50",basic,2024-01-31
902,７１,2.5k,PRO ,31 Jan 2024
903,,,,
904,52,(12),platinum,2024年1月31日
905,forty,USD 980,Plus,2024-03-05T10:30:00+02:00
906,45,1e3,plus,20240131
907,-200,$1 234,N/A,?
""",
    "customers.headerless.csv": """\
901,34,"$1,234.50",basic,2024-01-31
902,71,$310.00,pro,2023-06-01
903,48,,plus,2023-11-20
""",
    "customers.semicolons.csv": """\
PLAN;Age;joined;spend
basic;34;31.01.2024;1.234,50
pro;61;01.02.2024;310,5
plus;48;05.11.2023;2.100
""",
    "homes.new.csv": """\
面积,lift,views,fee,listed,district,remarks
268.73平米,630 kg,2.9万,"¥1,234.50",01/02/2024,海淀,南北通透，近地铁
89,450kg,5k,2400,31/01/2024,朝阳,没有电梯，临街较吵！
１２０．５平米,800.5 KG,"12,345","¥3,000",2024-03-05,通州,全新的说法
约75平米,,1 234,,,丰台,
100 sqft,630000,1.2万,面议,5/6/23,,精装修 near the metro
""",
    "homes.semicolons.csv": """\
面积;lift;views;fee;listed;district;remarks
268,73平米;630,5 kg;2,9万;1.234,50;01.02.2024;海淀;南北通透，近地铁
89,5;450;12.345;2400;13.02.2024;朝阳;需要翻新
""",
    "sales.new.csv": """\
day,warmth,discount
01.06.2023,21.5,15%
2023-06-02,-200,0.25
03/06/2023,"18,5",
04.06.2023,,44
""",
    "sales.semicolons.csv": """\
day;warmth;discount
01.06.2023;21,5;15%
02.06.2023;-200,0;12,5%
03.06.2023;-3,125;0%
04.06.2023;999;5%
""",
    "visits.new.csv": """\
dose,weight,ward
7.5,61.5kg,001
2,104 kg,2
5.25,80,010
,72kg,099
8.125,150lb,
""",
    "tickets.new.csv": """\
message,amount,opened,channel
Refund my PAYMENT!,"€1,480.00",31 Jan 2024,mail
快递还没送到，包裹破损,2k,2024-02-01,Phone
忘记密码 account is locked,"2,600",01/02/2024,pigeon
,,,chat
nothing seen before,EUR 1990,13/02/2024,
""",
}


def generated(row, count):
    """A longer table begins with the rows of a shorter one."""
    random = Random(0)
    return pd.DataFrame([row(random, number) for number in range(count)])


def write_all():
    """Into the current folder, as files that were finished long ago."""
    for name, row, separator, spoilt in (
        ("customers", customer, ",", {"age": 130}),  # only the edited suite objects
        ("homes", home, ",", {"面积": "很大"}),
        ("sales", sale, ";", {"warmth": ""}),
        ("visits", visit, ",", {"dose": lambda rows: (rows["dose"] * 1000).round()}),
        ("tickets", ticket, ",", {"opened": "last week"}),
    ):
        grown = generated(row, 2 * ROWS)
        batch = grown.tail(ROWS)
        files = {
            f"{name}.csv": grown.head(ROWS),
            f"{name}.grown.csv": grown,
            f"{name}.good.csv": batch,
            f"{name}.bad.csv": batch.assign(**spoilt),
        }
        for file, rows in files.items():
            rows.to_csv(file, sep=separator, index=False)
    too_old = generated(customer, 2 * ROWS)
    too_old.loc[ROWS, "age"] = 130
    too_old.to_csv("customers.too_old.csv", index=False)
    for file, text in NEW_ROWS.items():
        Path(file).write_text(text, "utf-8")
    for file in Path().glob("*.csv"):
        os.utime(file, (0, 0))
